"""The notebooks as readers get them: copies, checks and feedback on exercises."""
