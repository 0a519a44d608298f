"""Every built-in method and control. Each is imported only when it is asked for."""
