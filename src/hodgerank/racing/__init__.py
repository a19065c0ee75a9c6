"""Horse racing: results, performances, daily windows and their store."""
