"""What does a sequence model use in eye movements? After Kumar et al., ETRA 2020."""
