"""The database and its rules. Use cases take a session and the time; their callers commit."""
