"""Speed and calibration. `make bench` runs the speed suites; `make bench ONLY=core` runs one."""
