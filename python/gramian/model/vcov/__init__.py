"""The robust covariances, one small class each. None stands for the classical one."""
