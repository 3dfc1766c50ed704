"""Site memory: what one camera has learnt of its own scene. It may delay an alarm, and never prevents one."""
