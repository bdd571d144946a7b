"""Classrooms: handing work out, watching it, collecting it and grading it."""
