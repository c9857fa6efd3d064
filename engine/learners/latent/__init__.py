"""The learner of states whose successors and answers are both uncertain."""
