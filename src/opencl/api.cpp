#include "opencl/api.h"

namespace gpuowl {
namespace {

// The codes that a user can act on; any other is a fault in the program or the driver.
const char* meaningOf(cl_int code) {
  switch (code) {
    case CL_DEVICE_NOT_AVAILABLE:
      return "the device is not available; another program may hold it exclusively";
    case CL_COMPILER_NOT_AVAILABLE:
      return "the driver has no kernel compiler";
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
      return "the device is out of memory";
    case CL_INVALID_BUFFER_SIZE:
      return "the device does not allow a buffer this large";
    case CL_OUT_OF_HOST_MEMORY:
      return "the host is out of memory";
    case CL_OUT_OF_RESOURCES:
      return "the device ran out of resources, or a kernel crashed";
    case CL_INVALID_WORK_GROUP_SIZE:
    case CL_INVALID_WORK_ITEM_SIZE:
      return "the device does not allow a group this large";
    case CL_INVALID_COMMAND_QUEUE:
    case CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST:
      return "earlier work failed on the device, which may have been reset";
    default:
      return "the driver refused the call";
  }
}

}  // namespace

std::string describeError(const cl::Error& error) {
  return "OpenCL error " + std::to_string(error.err()) + " in " + error.what() + ": " +
         meaningOf(error.err());
}

}  // namespace gpuowl
