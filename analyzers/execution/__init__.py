"""Running a project's commands without harm: private copies and supervised processes."""
