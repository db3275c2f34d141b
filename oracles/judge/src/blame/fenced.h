// Puts each buffer between pages that cannot be touched, so that an overrun ends the program. A
// buffer can touch only one fence, so there is a run for each.
#include <sys/mman.h>
#include <unistd.h>

static bool is_at_end;

static char *allocate_fenced(size_t size) {
  const size_t fence = 64 << 20, page = getpagesize(), alignment = 16;
  size_t span = (size + page - 1) / page * page;
  void *area = mmap(nullptr, span + 2 * fence, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  char *start = static_cast<char *>(area) + fence;
  if (area == MAP_FAILED || mprotect(start, span, PROT_READ | PROT_WRITE) != 0) exit(1);
  return is_at_end ? start + (span - size) / alignment * alignment : start;
}

