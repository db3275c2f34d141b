__global__ void answer(int *v) { *v = 42; }

int main() {
  int *v;
  cudaMalloc(&v, 4);
  answer<<<1, 1>>>(v);
  return *v; //~ wrong-space
}
