"""From a PyMC or Bambi model to draws and evidence, and the tools of the Gibbs samplers."""
