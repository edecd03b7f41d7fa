/* Hannan's engine in the caller's process. The caller steps a match: it supplies the actions of its
 * own seats, or the payoffs of its own game, and reads the feedback. examples/c/ has a whole
 * program.
 *
 * A call that fails returns NULL or HANNAN_ERROR, and hannan_error says why. No call throws, aborts
 * or calls back. One thread at a time may use a match; different matches are independent. */
#ifndef HANNAN_H_
#define HANNAN_H_

/* NOLINTBEGIN: this is C. */
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Incremented whenever a program written for an earlier version would break. */
#define HANNAN_INTERFACE 1
int hannan_interface(void);

/* Returns the last error on this thread. It is valid until the next error. */
const char* hannan_error(void);

typedef struct hannan_match hannan_match;

/* `spec` is a spec's YAML or JSON. `options` is NULL, or LibraryOptions of library.proto as JSON.
 */
hannan_match* hannan_open(const char* spec, const char* options);

/* Returns a new in-memory match with another seed, much faster than hannan_open.
 * `match` is unchanged. The two share their arrays, other than results, so step one at a
 * time. */
hannan_match* hannan_again(const hannan_match* match, uint64_t seed);

/* Frees the match with all its arrays and texts. NULL is allowed. */
void hannan_close(hannan_match* match);

/* What hannan_step needs next. HANNAN_REPORTS and HANNAN_RECORDED are flags, added to another. */
enum {
  HANNAN_ERROR = -1,
  HANNAN_DONE = 0,      /* Every round is played, and the results are ready. */
  HANNAN_BUSY = 1,      /* No input: it returned so that the caller can handle signals. */
  HANNAN_ACTIONS = 2,   /* HANNAN_ACTION of each of the caller's seats. */
  HANNAN_PAYOFFS = 4,   /* HANNAN_PAYOFF, and if the setup has `vectors` HANNAN_VECTOR, of all. */
  HANNAN_REPORTS = 8,   /* With actions: HANNAN_REPORT is accepted too. */
  HANNAN_RECORDED = 16, /* With payoffs: so are HANNAN_GAIN and HANNAN_REGRET, if the setup says. */
  /* If the setup has contexts: HANNAN_NEXT_CONTEXT of all. First alone, and then with payoffs. */
  HANNAN_CONTEXTS = 32
};

/* Consumes the input that the last call requested, if any, and plays until it needs more. Whenever
 * that completes a round, the caller's seats have their feedback. Every value is checked, and an
 * invalid one changes nothing, so the call may be repeated. After any other error the match is
 * over. */
int hannan_step(hannan_match* match);

/* Appends to the transcript of one of the caller's seats, until the match is over. `entry` is
 * TranscriptEntry of play.proto as JSON, with its `player`. An invalid entry changes nothing. */
int hannan_transcribe(hannan_match* match, const char* entry);

/* Ends the match early, with its results so far. It does nothing to a match that is over. */
int hannan_stop(hannan_match* match, const char* reason);

/* Seed a seat's randomness with this, as with Seat.key. Player -1 is the game. */
uint64_t hannan_key(const hannan_match* match, int player);

/* A player's arrays. These are [component][replica], as play.proto describes the fields of the same
 * names. The arrays of one name and type follow each other in memory, in the order of the players.
 * `player` is the index of a seat. If that plays a group, each member has its own replicas here, as
 * Seat.group_size describes. */
enum {
  /* One row of indices, or a point's components. The caller writes those of its own seats. It can
   * read the others when payoffs are needed, and after a round if one of its seats is shown them.
   * With an `action_error`, its own then hold the executed actions. */
  HANNAN_ACTION,
  /* Optional, like HANNAN_GAIN and HANNAN_REGRET: each is NaN until written, and again once read.
   */
  HANNAN_REPORT,
  HANNAN_FEEDBACK,
  HANNAN_SOURCE_ROUNDS, /* Only if the seat has a max_delay. */
  HANNAN_PAYOFF,
  HANNAN_VECTOR,
  HANNAN_GAIN,
  HANNAN_REGRET,
  /* Of the round whose actions or payoffs are needed, and which level that is if there are any. */
  HANNAN_CONTEXT,
  HANNAN_CONTEXT_LEVEL,
  HANNAN_NEXT_CONTEXT,

  /* Results, once the match is over. The first three ignore `player`, and NaN is unknown. */
  HANNAN_FINAL,  /* [series][replica] */
  HANNAN_ROUNDS, /* [recorded round] */
  HANNAN_CURVES, /* [recorded round][series][mean, sd, q05, q50, q95] */
  /* As the spec's `trace` asks: [round][replica], or [round][replica][component]. A group's last
   * axis has the components of each member in turn. */
  HANNAN_ACTION_TRACE,
  HANNAN_PAYOFF_TRACE,
  HANNAN_STRATEGY_TRACE,
  HANNAN_CONTEXT_TRACE,
  HANNAN_STATE_TRACE,

  /* In a population with `reveal_actions`, after each round: the action of each role in the seat's
   * matches, as [role][replica]. */
  HANNAN_PROFILE
};

typedef struct {
  void* data;   /* Valid until the match is closed. */
  int integers; /* int64_t if not 0, and otherwise double. */
  int axes;
  int64_t shape[3];
} hannan_array;

/* Returns 0, or HANNAN_ERROR if the match has no such array. */
int hannan_get(hannan_match* match, int name, int player, hannan_array* array);

/* Once the match is over: array `index`, from 0, of a built-in learner's state, as [replica][cell].
 * Returns its name and shape as JSON, valid like the result of hannan_text, or NULL if there is no
 * such array. Player -1 has the arrays of a result directory's players/ instead. */
const char* hannan_state(hannan_match* match, int player, int index, hannan_array* array);

/* UTF-8, valid until the next text of this match. The names are:
 *   description   MatchDescription of library.proto, as JSON
 *   summary       as summary.json
 *   transcripts   as transcripts.jsonl
 *   player_names  the names in a result directory's players/names.csv, as a JSON list */
const char* hannan_text(hannan_match* match, const char* name);

/* Writes the results of a match that is over to a new directory. */
int hannan_save(hannan_match* match, const char* directory);

/* A sweep directory. The functions that read it return what it held when it was opened. */
typedef struct hannan_sweep hannan_sweep;

/* If `writable` is not 0, locks the directory, which must be new, be empty or hold a study: a sweep
 * whose cells the caller plays. */
hannan_sweep* hannan_sweep_open(const char* directory, int writable);

/* Unlocks the directory and frees the sweep. NULL is allowed. */
void hannan_sweep_close(hannan_sweep* sweep);

/* Returns SweepDescription of library.proto as JSON, valid until the next such call on `sweep`. */
const char* hannan_sweep_describe(hannan_sweep* sweep);

/* One series of one cell at one round. NaN is unknown. */
typedef struct {
  int32_t cell;
  int32_t round;  /* 0 without `curves`. */
  int32_t metric; /* An index into the description's `metrics`. */
  int32_t player; /* -1 for the whole game. */
  double mean, sd, q05, q50, q95, se, ci_low, ci_high, unsettled;
} hannan_sweep_row;

/* Sets `rows` to each cell's last round or, if `curves` is not 0, to every recorded round. Returns
 * their number. They are valid until the next such call on `sweep`. */
int64_t hannan_sweep_read(hannan_sweep* sweep, int curves, const hannan_sweep_row** rows);

/* Writes the sweep's CSV files and report.html to an existing directory. */
int hannan_sweep_write(hannan_sweep* sweep, const char* directory);

/* Starts or resumes a study. `plan` is SweepPlan of ledger.proto as JSON, with `axes` and `study`.
 * Stored cells of another engine release move to superseded/N. Returns N, or else 0. */
int hannan_sweep_begin(hannan_sweep* sweep, const char* plan);

/* Appends a cell to the study, and syncs it. `record` is JobRecord of ledger.proto as JSON, with
 * `job` and either `error`, or `seed`, `replicas` and `curves`. */
int hannan_sweep_append(hannan_sweep* sweep, const char* record);

/* Averages one group of cells over parameters whose values are a random sample.
 *   values  [cell][mean, se]
 *   keys    [cell][key]: integers that identify the cell's seed, then each pooled parameter's value
 *   pooled  receives the number of cells, mean, se, ci_low and ci_high */
int hannan_sweep_pool(int cell_count, int key_count, const double* values, const int64_t* keys,
                      double* pooled);

#ifdef __cplusplus
}
#endif
/* NOLINTEND */

#endif /* HANNAN_H_ */
