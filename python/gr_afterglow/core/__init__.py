"""What everything shares: settings, errors, sample types, the frequency axis, time and units."""
