/* Plays seat 0 of a prisoner's dilemma against a built-in learner, in this process.
 *   cc follow_the_leader.c -lhannan && ./a.out */
#include <hannan.h>
#include <stdio.h>

int main(void) {
  hannan_match* match = hannan_open("{game: prisoners_dilemma, rounds: 1000, seed: 1}",
                                    "{\"seats\": {\"0\": \"follow the leader\"}}");
  hannan_array action, feedback;
  if (!match || hannan_get(match, HANNAN_ACTION, 0, &action) ||
      hannan_get(match, HANNAN_FEEDBACK, 0, &feedback)) {
    fprintf(stderr, "%s\n", hannan_error());
    return 1;
  }

  double sums[2] = {0, 0};
  int need = hannan_step(match);
  while (need > HANNAN_DONE) {
    *(int64_t*)action.data = sums[1] > sums[0];
    need = hannan_step(match);
    for (int k = 0; k < 2; ++k) sums[k] += ((double*)feedback.data)[k];
  }

  puts(need == HANNAN_DONE ? hannan_text(match, "summary") : hannan_error());
  hannan_close(match);
  return need != HANNAN_DONE;
}
