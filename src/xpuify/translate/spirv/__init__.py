"""Writing a legalised kernel as SPIR-V 1.3, the newest version that every Intel GPU compiler takes whole."""
