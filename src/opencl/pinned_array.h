// Host memory that the driver has pinned. Only transfers to and from such memory are sure not to block.
#pragma once

#include <span>

#include "opencl/queue.h"

namespace gpuowl {

template <typename Element>
class PinnedArray {
 public:
  PinnedArray(const Queue& queue, size_t count)
      : commands_(queue.commands()),
        buffer_(commands_.getInfo<CL_QUEUE_CONTEXT>(), CL_MEM_ALLOC_HOST_PTR, count * sizeof(Element)),
        elements_(static_cast<Element*>(commands_.enqueueMapBuffer(
                      buffer_, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, count * sizeof(Element))),
                  count) {}
  PinnedArray(const PinnedArray&) = delete;
  PinnedArray& operator=(const PinnedArray&) = delete;
  // Waits for the queue, whose transfers may still use the memory.
  ~PinnedArray() {
    clEnqueueUnmapMemObject(commands_(), buffer_(), elements_.data(), 0, nullptr, nullptr);
    clFinish(commands_());
  }

  std::span<Element> elements() const { return elements_; }

 private:
  cl::CommandQueue commands_;
  cl::Buffer buffer_;
  std::span<Element> elements_;
};

}  // namespace gpuowl
