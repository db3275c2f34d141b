// Runs CUDA kernels as plain C++: arguments come from standard input, and buffers go to standard
// output.
#include <initializer_list>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct Dim { unsigned x, y, z; };
static Dim threadIdx, blockIdx, blockDim, gridDim;

struct Argument { size_t size; bool is_buffer; };

struct Bits {
  const char *bytes;
  template <class T> operator T() const {
    T value;
    memcpy(&value, bytes, sizeof value);
    return value;
  }
};

struct Address {
  char *byte;
  template <class T> operator T *() const { return reinterpret_cast<T *>(byte); }
};

static Address address(char *buffer, size_t offset) { return {buffer + offset}; }

static bool advance(Dim &index, Dim shape) {
  return (index.x = (index.x + 1) % shape.x) || (index.y = (index.y + 1) % shape.y) ||
         (index.z = (index.z + 1) % shape.z);
}

using Kernel = void (*)(char **args);

static void run_in_turn(Kernel kernel, char **args) {
  do kernel(args);
  while (advance(threadIdx, blockDim));
}

// Each argument has an allocation of its own, so that its bounds can be checked.
static void launch(Dim grid, Dim block, std::initializer_list<Argument> arguments, Kernel kernel,
                   void (*run_block)(Kernel, char **), char *(*allocate)(size_t size)) {
  char **args = static_cast<char **>(calloc(arguments.size(), sizeof *args)), **arg = args;
  for (Argument argument : arguments) {
    *arg = allocate(argument.size);
    if (fread(*arg++, 1, argument.size, stdin) != argument.size) abort();
  }
  gridDim = grid;
  blockDim = block;
  do run_block(kernel, args);
  while (advance(blockIdx, grid));
  arg = args;
  for (Argument argument : arguments) {
    if (argument.is_buffer) fwrite(*arg, 1, argument.size, stdout);
    arg++;
  }
  fflush(stdout);
}

