// A mapping of a file that survives the file being cut short.
//
// Touching a page that the file no longer has raises SIGBUS, here on one of the OpenCL driver's
// threads. The handler puts zeros in the mapping's place and notes the loss, so that the work runs
// to its end and its result can be thrown away.

#pragma once

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace mapping {

struct Slot {
    std::atomic<char*> start{nullptr};
    std::atomic<size_t> length{0};
    std::atomic<bool> lost{false};
};

// A fixed table, since a signal handler may not take a lock.
inline Slot slots[256];
inline struct sigaction earlier_handler;
inline std::atomic<bool> has_passed_on{false};

inline void on_bus_error(int number, siginfo_t* info, void*)
{
    const auto address = reinterpret_cast<uintptr_t>(info->si_addr);
    for (Slot& slot : slots) {
        char* const start = slot.start;
        const size_t length = slot.length;
        if (start && address - reinterpret_cast<uintptr_t>(start) < length) {
            slot.lost = true;
            const int zeros = MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS;
            if (mmap(start, length, PROT_READ, zeros, -1, 0) != MAP_FAILED)
                return;
        }
    }
    // Not ours. It is passed on only once, because the earlier handler may pass it back.
    if (has_passed_on.exchange(true))
        signal(number, SIG_DFL);
    else
        sigaction(number, &earlier_handler, nullptr);
    raise(number);
}

// For each mapping, since a driver's compiler puts in a handler of its own when it first runs.
inline void take_over_bus_errors()
{
    struct sigaction ours = {}, before;
    ours.sa_sigaction = on_bus_error;
    ours.sa_flags = SA_SIGINFO;
    if (sigaction(SIGBUS, &ours, &before) == 0 && before.sa_sigaction != on_bus_error) {
        earlier_handler = before;
        has_passed_on = false;
    }
}

// Make and destroy these with the GIL held: that is what guards the table.
class Mapping {
public:
    Mapping(int descriptor, long long offset, size_t size)
        : lead_(offset % sysconf(_SC_PAGESIZE)), size_(size)
    {
        for (Slot& slot : slots) {
            if (slot.start)
                continue;
            void* pages = mmap(nullptr, lead_ + size, PROT_READ, MAP_SHARED, descriptor, offset - lead_);
            if (pages == MAP_FAILED)
                return;
            take_over_bus_errors();
            slot.lost = false;
            slot.length = lead_ + size;
            slot.start = static_cast<char*>(pages);
            slot_ = &slot;
            return;
        }
    }
    Mapping(const Mapping&) = delete;
    ~Mapping()
    {
        if (slot_)
            munmap(slot_->start.exchange(nullptr), lead_ + size_);
    }

    bool exists() const { return slot_ != nullptr; }
    bool is_lost() const { return slot_ && slot_->lost; }
    const uint8_t* data() const { return slot_ ? reinterpret_cast<uint8_t*>(slot_->start + lead_) : nullptr; }
    size_t size() const { return slot_ ? size_ : 0; }

private:
    size_t lead_, size_;
    Slot* slot_ = nullptr;
};

} // namespace mapping
