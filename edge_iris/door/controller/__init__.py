"""The first process: it owns the lock, the inputs, the policy and the log."""
