// Undoes the fall of an OCT scanner's sensitivity with depth, which is taken to be Gaussian.
// `depth_6db` is the bin at which a mirror's peak has fallen to half, and `max_gain` keeps the
// deepest bins' noise in bounds. It suits `bins: half`, since it counts depth from bin 0.
//
//   pipeline:
//     code:
//       file: roll-off.cuh
//       parameters: {depth_6db: 600, max_gain: 10}

float2 bin(float2 z, At at) {
  const float depth = at.index / depth_6db;
  const float gain = fminf(exp2f(depth * depth), max_gain);
  return {gain * z.x, gain * z.y};
}
