#include "vulkan/stream.h"

#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

#include "support/error.h"
#include "vulkan/context.h"
#include "vulkan/instance.h"
#include "vulkan/recorder.h"
#include "vulkan/validation.h"

namespace plait::vulkan {
namespace {

/// Rather than ask for more while its spares hold this share of the device's memory, a stream gives them
/// back.
constexpr std::size_t kSpareShare = 4;

void drop(Storage& storage, Pool& pool) {
  if (is_forked()) return;
  if (const std::shared_ptr<Spares> spares = storage.spares.lock()) {
    spares->add(storage);
  } else {
    pool.give_back(storage);
  }
}

}  // namespace

struct Stream::State {
  explicit State(Context& context)
      : context(context), workspace(context.take_workspace()), recorder(*workspace, counts) {}

  /// Runs the body of a public member, between the checks that all of them make.
  void checked(const auto& body) {
    context.connection.require_usable();
    recorder.require_intact();
    body();
    report_validation();
  }

  Access access(Storage& storage, std::size_t bytes, bool writes) const {
    expect(storage.spares.lock() == spares, "memory is used by a stream that did not allocate it");
    expect(bytes <= storage.bytes, "a command reaches past the end of its memory");
    return {&storage.uses, writes};
  }
  Access read(Storage& storage, std::size_t bytes) const { return access(storage, bytes, false); }
  Access write(Storage& storage, std::size_t bytes) const { return access(storage, bytes, true); }

  void finish() {
    if (recorder.is_idle()) return;
    recorder.wait_for(recorder.submit());
    ++counts.waits;
  }

  void give_spares_back() {
    finish();
    spares->give_all_back(context.pool);
  }

  Storage& take_from_pool(std::size_t size_class) {
    const auto [storage, is_fresh] = context.pool.take(size_class);
    if (is_fresh) ++counts.fresh_allocations;
    storage->spares = spares;
    return *storage;
  }

  Storage& take_storage(std::size_t size_class) {
    if (Storage* spare = spares->take(size_class)) return *spare;
    if (spares->bytes() > context.connection.adapter().description.memory_bytes / kSpareShare)
      give_spares_back();
    try {
      return take_from_pool(size_class);
    } catch (const OutOfMemory&) {
      give_spares_back();
      return take_from_pool(size_class);
    }
  }

  /// Submits the copy of one piece of the first `bytes`, and returns its batch.
  std::int64_t request_piece(Storage& storage, std::size_t bytes, std::size_t piece) {
    const std::size_t offset = piece * kPieceBytes;
    const std::size_t place = piece % Workspace::kDownloads;
    const Access accesses[] = {read(storage, bytes), {&download_uses[place], true}};
    recorder.record(accesses, {}, [&](Batch& batch) {
      batch.download(storage.buffer, offset, std::min(kPieceBytes, bytes - offset),
                     workspace->downloads[place]);
    });
    return recorder.submit();
  }

  Context& context;
  std::unique_ptr<Workspace> workspace;
  Counts counts;
  Recorder recorder;
  std::shared_ptr<Spares> spares = std::make_shared<Spares>();
  /// These matter only after a download that was abandoned with a piece on its way.
  std::array<LastUses, Workspace::kDownloads> download_uses;
  std::vector<Access> dispatch_accesses;  ///< Only to save allocating it for each dispatch.
};

Stream::Stream(Device& device) {
  device.context_->connection.require_usable();
  state_ = std::make_unique<State>(*device.context_);
  report_validation();
}

Stream::~Stream() {
  try {
    state_->context.connection.require_usable();
    state_->recorder.wait_for_submitted();
  } catch (const DeviceError&) {
    // Nobody can use this device again, and it may not be safe to call its driver.
    std::ignore = state_.release();
    return;
  }
  state_->spares->give_all_back(state_->context.pool);
  state_->context.give_back(std::move(state_->workspace));
}

Memory Stream::allocate(std::size_t bytes) {
  Memory memory;
  state_->checked([&] {
    expect(bytes <= state_->context.connection.target().buffer_bytes,
           "a buffer is larger than its target allows");
    Pool& pool = state_->context.pool;
    memory.reset(&state_->take_storage(pool.size_class(bytes)),
                 [&pool](Storage* storage) { drop(*storage, pool); });
  });
  return memory;
}

void Stream::zero(Storage& memory, std::size_t bytes) {
  state_->checked([&] {
    if (bytes == 0) return;
    const Access accesses[] = {state_->write(memory, bytes)};
    state_->recorder.record(accesses, {}, [&](Batch& batch) { batch.zero(memory.buffer, bytes); });
  });
}

void Stream::copy(Storage& from, Storage& to, std::size_t bytes) {
  state_->checked([&] {
    if (bytes == 0 || &from == &to) return;
    const Access accesses[] = {state_->read(from, bytes), state_->write(to, bytes)};
    state_->recorder.record(accesses, {},
                            [&](Batch& batch) { batch.copy(from.buffer, to.buffer, {.size = bytes}); });
  });
}

void Stream::upload(Storage& memory, std::size_t bytes,
                    const std::function<void(std::size_t offset, std::span<std::byte> piece)>& fill) {
  state_->checked([&] {
    Recorder& recorder = state_->recorder;
    const Access accesses[] = {state_->write(memory, bytes)};
    for (std::size_t offset = 0; offset < bytes; offset += kPieceBytes) {
      const Batch::Room room{.upload_bytes = std::min(kPieceBytes, bytes - offset)};
      fill(offset, recorder.batch_with(room).next_upload(room.upload_bytes));
      // The pieces are disjoint, so each is in no conflict with the one before.
      if (offset != 0) memory.uses = {};
      recorder.record(accesses, room,
                      [&](Batch& batch) { batch.upload(memory.buffer, offset, room.upload_bytes); });
    }
  });
}

void Stream::download(Storage& memory, std::size_t bytes,
                      const std::function<void(std::size_t offset, std::span<const std::byte> piece)>& take) {
  state_->checked([&] {
    if (bytes == 0) return state_->finish();
    std::int64_t requested = state_->request_piece(memory, bytes, 0);
    ++state_->counts.waits;
    for (std::size_t piece = 0, offset = 0; offset < bytes; ++piece, offset += kPieceBytes) {
      const std::int64_t batch = requested;
      if (offset + kPieceBytes < bytes) requested = state_->request_piece(memory, bytes, piece + 1);
      state_->recorder.wait_for(batch);
      HostBuffer& staging = state_->workspace->downloads[piece % Workspace::kDownloads];
      staging.invalidate();
      take(offset, staging.bytes().first(std::min(kPieceBytes, bytes - offset)));
    }
  });
}

void Stream::dispatch(const Dispatch& dispatch) {
  state_->checked([&] {
    const Batch::Room room{
        .descriptors = dispatch.bindings.size() + (dispatch.more_constants.empty() ? 0 : 1),
        .constant_bytes = dispatch.more_constants.size_bytes()};
    expect(room.descriptors == dispatch.pipeline->bindings, "a dispatch and its pipeline differ in bindings");
    expect(dispatch.push_constants.size_bytes() == dispatch.pipeline->push_constant_bytes,
           "a dispatch and its pipeline differ in push constants");
    expect(std::ranges::max(dispatch.groups) <= state_->context.connection.target().groups,
           "a dispatch has more groups than its target allows");

    std::vector<Access>& accesses = state_->dispatch_accesses;
    accesses.clear();
    // One that is neither read nor written counts as read, as it does to the validation layer.
    for (const Binding& binding : dispatch.bindings) {
      accesses.push_back(state_->access(*binding.memory, 0, binding.writes));
    }
    state_->recorder.record(accesses, room, [&](Batch& batch) { batch.dispatch(dispatch); });
    ++state_->counts.dispatches;
  });
}

void Stream::catch_up() {
  state_->checked([&] { state_->recorder.wait_for(state_->recorder.submit()); });
}

void Stream::finish() {
  state_->checked([&] { state_->finish(); });
}

const Stream::Counts& Stream::counts() const { return state_->counts; }

}  // namespace plait::vulkan
