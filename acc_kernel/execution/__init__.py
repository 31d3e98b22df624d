"""Running a built program in a process of its own, and making a Report of what happened."""
