# There is one background host for a home, so it alone can safely keep reminders.
- {id: schedule, disabled: false}
