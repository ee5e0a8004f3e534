"""Files in, findings out. Nothing here runs or changes the project that it reads."""
