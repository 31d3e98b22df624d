// Copies between the host and a device.
//
// A large contiguous run goes to the back end as it is. Anything else goes through staging memory,
// which a GPU can read and write while kernels run: it is filled when a copy to the device is
// queued, and emptied when a copy to the host has ended.
#include "device.h"
#include "../core/heap.h"

namespace acc {

constexpr size_t ALWAYS_STAGED = 64 * KIB, STAGED_PIECE = 256 * KIB, MOST_STAGED = 32 * MIB;
constexpr size_t MOST_COMPLETIONS = 1024;

char *Device::take_staging(size_t bytes) {
  if (staged_bytes_ > MOST_STAGED || completions_.size() >= MOST_COMPLETIONS) finish_all();
  char *start = staging_.take(bytes);
  if (!start) finish_all(), start = staging_.take(bytes);
  if (!start)
    said("limit", nullptr, "The host has no memory left for copies to and from the device.").stop();
  return start;
}

void Device::begin_transfer(Queue &queue) {
  if (trace::timed) open_bar(queue);
}

void Device::end_transfer(Queue &queue, trace::Row *row, size_t bytes) {
  // A small copy to the device has left the host's memory already, so kernels can be queued behind
  // it.
  if (queue.synchronous() && (row->kind == trace::TO_HOST || bytes > ALWAYS_STAGED)) finish(queue);
  if (trace::timed) close_bar(queue, row, bytes);
}

void Device::move_rows(Queue &queue, Direction direction, char *host, char *device, size_t width,
                       size_t rows, size_t pitch, Purpose purpose) {
  bool back = direction == TO_HOST;
  Range span = Range::of(host, (rows - 1) * pitch + width);
  if (width > ALWAYS_STAGED && rows > 1) {
    for (size_t row = 0; row < rows; row++)
      move_rows(queue, direction, host + row * pitch, device + row * pitch, width, 1, 0, purpose);
    return;
  }
  if (width > ALWAYS_STAGED) {
    if (completions_.size() >= MOST_COMPLETIONS) finish_all();
    settle(span, back, true);
    if (copy_directly(queue, direction,
                      back ? Copy{host, device, width} : Copy{device, host, width}))
      return complete_later(queue, {{}, span, back, {}, nullptr, 0, purpose});
  }
  if (!back) settle(span, false, false);
  size_t rows_at_once = std::max<size_t>(STAGED_PIECE / width, 1);
  for (size_t row = 0; row < rows; row += rows_at_once)
    for (size_t column = 0; column < width; column += STAGED_PIECE) {
      size_t some_rows = std::min(rows_at_once, rows - row),
             run = std::min(STAGED_PIECE, width - column);
      size_t offset = row * pitch + column, bytes = some_rows * run;
      char *staged = take_staging(bytes);
      Completion completion = {{}, {}, back, {}, staged, bytes, purpose};
      if (back) {
        copy(queue, direction, {staged, device + offset, run, some_rows, run, pitch});
        completion.host = Range::of(host + offset, (some_rows - 1) * pitch + run);
        completion.unpack = {host + offset, staged, run, some_rows, pitch, run};
      } else {
        Copy{staged, host + offset, run, some_rows, run, pitch}.on_host();
        copy(queue, direction, {device + offset, staged, run, some_rows, pitch, run});
      }
      complete_later(queue, completion);
    }
}

void Device::move(Queue &queue, Direction direction, const Section &section, char *device,
                  Purpose purpose) {
  Section::Repeat rows = section.dense() ? Section::Repeat{1, 0} : section.repeats[0];
  size_t index[Section::MOST_DIMENSIONS] = {}, offset = 0;
  for (int at = 0; at < std::max(section.rank, 1);) {
    move_rows(queue, direction, pointer_to(section.span.first + offset), device + offset,
              section.width, rows.count, rows.stride, purpose);
    for (at = 1; at < section.rank; at++) {  // the next plane, as an odometer counts
      offset += section.repeats[at].stride;
      if (++index[at] < section.repeats[at].count) break;
      offset -= index[at] * section.repeats[at].stride;
      index[at] = 0;
    }
  }
  // A library's stream may be waited for behind our back, and then the data must be there.
  if (streams_exported && direction == TO_HOST && completions_.back().unpack.to) finish(queue);
}

void Device::send_now(Queue &queue, char *device, const void *bytes, size_t count) {
  settle(Range::of(bytes, count), false, false);
  for (size_t done = 0; done < count; done += STAGED_PIECE) {
    size_t run = std::min(STAGED_PIECE, count - done);
    char *staged = take_staging(run);
    memcpy(staged, static_cast<const char *>(bytes) + done, run);
    copy(queue, TO_DEVICE, {device + done, staged, run});
    complete_later(queue, {{}, {}, false, {}, staged, run, {}});
  }
}

void Device::fetch_changes(Queue &queue, Range host, const char *device, std::shared_ptr<char> sent,
                           size_t element, Purpose purpose) {
  for (size_t done = 0; done < host.size(); done += STAGED_PIECE) {
    size_t run = std::min(STAGED_PIECE, host.size() - done);
    char *staged = take_staging(run), *to = pointer_to(host.first + done);
    copy(queue, TO_HOST, {staged, device + done, run});
    complete_later(queue, {{},
                           Range::of(to, run),
                           true,
                           {to, staged, run},
                           staged,
                           run,
                           purpose,
                           {sent, sent.get() + done},
                           element});
  }
}

template <size_t UNIT> static void write_changes(const Copy &copy, const char *sent) {
  for (size_t at = 0; at < copy.width; at += UNIT)
    if (memcmp(copy.from + at, sent + at, UNIT) != 0) memcpy(copy.to + at, copy.from + at, UNIT);
}

// No unit straddles two elements, so none has bytes of both an array and its neighbour.
void Device::Completion::write_host() const {
  if (!sent) unpack.on_host();
  else if ((element | unpack.width) % 8 == 0) write_changes<8>(unpack, sent.get());
  else if ((element | unpack.width) % 4 == 0) write_changes<4>(unpack, sent.get());
  else write_changes<1>(unpack, sent.get());
}

char *Device::lend(Queue &queue, Range host) {
  // An earlier region on this queue may still be reducing into it. Then this one takes over its
  // cell.
  for (size_t at = completions_.size(); at-- > 0;) {
    Completion &earlier = completions_[at];
    if (!earlier.host.overlaps(host)) continue;
    if (!(earlier.host == host && earlier.mark.queue == &queue && earlier.unpack.to &&
          earlier.unpack.rows == 1 && !earlier.sent))
      break;
    char *cell = earlier.staged;
    if (!queue.synchronous()) heap::unwatch(host.first);
    staged_bytes_ -= earlier.staged_bytes;
    completions_.erase(completions_.begin() + at);
    return cell;
  }
  settle(host, false, false);
  return static_cast<char *>(
      memcpy(take_staging(host.size()), pointer_to(host.first), host.size()));
}

void Device::collect(Queue &queue, Range host, char *cell, Purpose purpose) {
  complete_later(
      queue,
      {{}, host, true, {pointer_to(host.first), cell, host.size()}, cell, host.size(), purpose});
}

}  // namespace acc
