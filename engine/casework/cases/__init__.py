"""Cases: investigations that people opened, with their subjects, stages, evidence and dollars."""
