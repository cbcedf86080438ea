"""Work done in other processes, which can be stopped and whose memory can be bounded."""
