#include "jobs/kinds.h"

#include <algorithm>
#include <array>

#include "jobs/cert/cert_kind.h"
#include "jobs/ll/ll_kind.h"
#include "jobs/pm1/pm1_kind.h"
#include "jobs/prp/prp_kind.h"
#include "jobs/tf/tf_kind.h"
#include "store/foreign_save.h"

namespace gpuowl {

Kinds allKinds() {
  static const std::array kinds = {&lucasLehmerKind(), &prpKind(), &certKind(), &factoringKind(),
                                   &pm1::kind()};
  return kinds;
}

JobPointer jobSavedIn(const std::filesystem::path& file) {
  TestRecord record;
  if (const std::optional<Checkpoint> own = readLooseCheckpoint(file)) {
    record = own->record;
  } else {
    const ForeignSave save = readForeignSave(file, 0);
    record = {.kind = save.kind, .exponent = save.exponent()};
  }
  std::sort(record.factors.begin(), record.factors.end());
  if (record.kind == TestKind::cert) return certJob(record.exponent, record.total);
  return record.kind == TestKind::prp ? prpJob(record.exponent, record.factors, record.residueType)
                                      : lucasLehmerJob(record.exponent);
}

}  // namespace gpuowl
