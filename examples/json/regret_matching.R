# Regret matching (Hart and Mas-Colell, 2000) over JSON lines. It needs the package jsonlite.
#
# hannan agent --jsonl -- Rscript regret_matching.R
library(jsonlite)

# Returns the action, from 0, that `uniform` selects in proportion to the positive regrets.
choose_action <- function(regrets, uniform) {
  weights <- if (any(regrets > 0)) pmax(regrets, 0) else rep(1, length(regrets))
  sum(cumsum(weights) < uniform * sum(weights))
}

write_answer <- function(answer) {
  cat(toJSON(answer, auto_unbox = TRUE), "\n", sep = "")
  flush(stdout())
}

input <- file("stdin", "r")
while (length(line <- readLines(input, n = 1, warn = FALSE)) > 0) {
  # An array of arrays becomes a matrix, with a row for each replica.
  message <- parse_json(line, simplifyVector = TRUE)
  if (message$type == "start") {
    is_supported <- !is.null(message$actions$finite) && message$feedback == "vector"
    if (!is_supported) next
    set.seed(as.integer(substr(message$key, 1, 9)))
    replicas <- seq_len(message$replicas)
    regrets <- matrix(0, length(replicas), message$actions$finite$count)
    played <- list() # Each round's actions, until its feedback can no longer come.
    max_delay <- if (is.null(message$max_delay)) 0 else message$max_delay
    uniforms <- runif(length(replicas))
  } else if (message$type == "act" && !is_supported) {
    write_answer(list(unsupported = "regret matching needs finite actions and vector feedback"))
  } else if (message$type == "act") {
    write_answer(list(action = sapply(replicas, \(r) choose_action(regrets[r, ], uniforms[r]))))
  } else if (message$type == "feedback" && is_supported) {
    played[[message$round %% (max_delay + 1) + 1]] <- message$action
    source_rounds <- message$source_rounds
    if (is.null(source_rounds)) source_rounds <- rep(message$round, length(replicas))
    for (r in replicas[source_rounds > 0]) {
      action <- played[[source_rounds[r] %% (max_delay + 1) + 1]][r]
      regrets[r, ] <- regrets[r, ] + message$values[r, ] - message$values[r, action + 1]
    }
    # Drawn here and not in `act`, so that a resumed match plays the same actions.
    uniforms <- runif(length(replicas))
  }
}
