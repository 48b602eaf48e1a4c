#include "cache/digest.h"

#include <link.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BLAKE3.h>
#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <span>

namespace plait::cache {
namespace {

using Segment = ElfW(Phdr);
using Note = ElfW(Nhdr);

std::string_view build_id_among(const char* notes, const Segment& segment) {
  const std::size_t alignment = std::max<std::size_t>(segment.p_align, alignof(Note));
  for (const char* end = notes + segment.p_memsz; notes + sizeof(Note) <= end;) {
    const auto* note = reinterpret_cast<const Note*>(notes);
    const char* contents = notes + llvm::alignTo(sizeof(Note) + note->n_namesz, alignment);
    const std::string_view owner(notes + sizeof(Note), note->n_namesz);
    if (note->n_type == NT_GNU_BUILD_ID && owner.starts_with(ELF_NOTE_GNU)) return {contents, note->n_descsz};
    notes = contents + llvm::alignTo(note->n_descsz, alignment);
  }
  return {};
}

/// Reads the binary as it is in memory, since its file may have been replaced.
int read_id_if_ours(dl_phdr_info* binary, std::size_t /*size*/, void* id) {
  const std::span segments(binary->dlpi_phdr, binary->dlpi_phnum);
  const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(&read_id_if_ours) - binary->dlpi_addr;
  const auto holds_this = [&](const Segment& segment) {
    return segment.p_type == PT_LOAD && offset - segment.p_vaddr < segment.p_memsz;
  };
  if (std::ranges::none_of(segments, holds_this)) return 0;
  for (const Segment& segment : segments) {
    if (segment.p_type != PT_NOTE) continue;
    const auto* notes = reinterpret_cast<const char*>(binary->dlpi_addr + segment.p_vaddr);
    static_cast<std::string*>(id)->append(build_id_among(notes, segment));
  }
  return 1;
}

}  // namespace

Digest digest_of(std::string_view bytes) { return llvm::BLAKE3::hash(llvm::arrayRefFromStringRef(bytes)); }

std::string to_hex(const Digest& digest) { return llvm::toHex(digest, /*LowerCase=*/true); }

const std::string& build_id() {
  static const std::string id = [] {
    std::string found;
    dl_iterate_phdr(read_id_if_ours, &found);
    return found;
  }();
  return id;
}

}  // namespace plait::cache
