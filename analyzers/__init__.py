"""The engines. Nothing here prints, touches a terminal or imports ubtui."""
