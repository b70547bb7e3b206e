"""No kernel gives a user a result before it has given known answers on that driver."""
