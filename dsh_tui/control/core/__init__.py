"""What every part of the control layer builds on. It knows no session, page or card."""
