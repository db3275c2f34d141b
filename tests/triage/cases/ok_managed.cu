// A list in managed memory, a managed variable, and a host that changes both between launches.
#include <cassert>
#include <iostream>

struct Node { char tag; Node *next; long value; };
__managed__ long total = 100;

__global__ void walk(Node *node) {
  for (; node; node = node->next) total += node->value++;
}

int main() {
  Node *head = nullptr;
  for (int i = 1; i <= 3; i++) {
    Node *node;
    cudaMallocManaged(&node, sizeof *node);
    *node = {'n', head, i};
    head = node;
  }
  walk<<<1, 1>>>(head);
  cudaDeviceSynchronize();
  assert(total == 106 && head->value == 4);
  total = 0;
  head->value = 50;
  walk<<<1, 1>>>(head);
  cudaDeviceSynchronize();
  assert(total == 55);
  std::cout << total << std::endl;
}
