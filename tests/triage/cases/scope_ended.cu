__global__ void choose(const int *in, int *out) {
  auto *row = in;
  if (in[0] > 0) {
    int doubled[2] = {2 * in[0], 2 * in[1]};
    row = doubled;
  }
  *out = row[1]; //~ dangling-pointer
}
