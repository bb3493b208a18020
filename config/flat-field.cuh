// Evens out a camera's pixels. `flat` is what each pixel reads under even light, less the
// background, and `level` is what all of them should read then.
//
//   pipeline:
//     background: {file: dark.txt}
//     code:
//       file: flat-field.cuh
//       parameters: {flat: {file: flat.txt}, level: 1000}

float sample(float x, At at) {
  const float response = flat[at.index];
  // A dead pixel gives 0, since an infinity would spread to every bin of its line.
  return response > 0 ? x * level / response : 0;
}
