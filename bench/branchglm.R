# Usage: Rscript branchglm.R TABLE GOAL. Prints BranchGLM's CPU seconds and its objective.
# It gets what suits it best: standardised columns without constants, and its fastest variant.
suppressMessages(library(BranchGLM))
words <- commandArgs(trailingOnly = TRUE)
table <- read.csv(words[1])
x <- table[names(table) != "y"]
data <- data.frame(scale(x[sapply(x, sd) > 0]), y = table$y)
model <- BranchGLM(y ~ ., data = data, family = "binomial", link = "logit", fit = FALSE)
search <- function(...) suppressWarnings(VariableSelection(model, showprogress = FALSE, ...))

k <- suppressWarnings(as.integer(words[2]))
if (is.na(k)) {
  took <- system.time(found <- search(type = "switch branch and bound", metric = words[2]))
  objective <- found$bestmetrics[1]
} else {
  # It has no option for a fixed size without a penalty, so the penalty is set to zero on entry.
  inside <- asNamespace("BranchGLM")
  suppressMessages(trace("BranchAndBoundCpp", quote(pen <- 0 * pen), where = inside, print = FALSE))
  took <- system.time(found <- search(type = "branch and bound", metric = "AIC", maxsize = k))
  objective <- found$bestmetrics[1] / 2
}
cat("\n", took[["user.self"]] + took[["sys.self"]], sprintf("%.6f", objective), "\n")
