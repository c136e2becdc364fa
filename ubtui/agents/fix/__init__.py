"""`ubtui fix`: an agent works on findings in a copy, and the gates judge what it did."""
