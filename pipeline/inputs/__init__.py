"""The one way in for users' files: sources become files, and files text or records."""
