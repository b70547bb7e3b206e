"""Between a running stream and those who view it. No Qt here."""
