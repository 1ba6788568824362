"""`Bandit`: a learner kept in memory."""
