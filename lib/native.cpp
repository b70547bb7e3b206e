// gr_afterglow._native: copies and file reads on several threads, with the GIL released, and
// mappings of files.
//
// Arrays come as py::buffer. With pybind11 2.10, py::array_t misreads numpy 2's arrays.

#include <pybind11/pybind11.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <system_error>
#include <thread>
#include <vector>

#include "mapping.h"

namespace py = pybind11;

namespace {

constexpr size_t share_size = 1 << 19;

py::buffer_info bytes_of(const py::buffer& array, bool writable)
{
    py::buffer_info info = array.request(writable);
    if (info.ndim != 1 || info.itemsize != 1 || (info.size > 1 && info.strides[0] != 1))
        throw py::value_error("expected a contiguous 1-D array of bytes");
    return info;
}

// Calls work(offset, length) over [0, size). Threads take shares as they come free, so one that
// starts late or is descheduled holds up nobody.
template <typename Work>
void in_parallel(size_t size, unsigned threads, const Work& work)
{
    py::gil_scoped_release released;
    std::atomic<size_t> next{0};
    const auto take_shares = [&] {
        for (size_t at; (at = next.fetch_add(share_size)) < size;)
            work(at, std::min(share_size, size - at));
    };
    std::vector<std::thread> helpers;
    helpers.reserve(threads);
    try {
        while (helpers.size() + 1 < threads)
            helpers.emplace_back(take_shares);
    } catch (const std::system_error&) {
        // Out of threads: those that did start finish the job.
    }
    take_shares();
    for (std::thread& helper : helpers)
        helper.join();
}

void copy(const py::buffer& target, const py::buffer& source, unsigned threads)
{
    const py::buffer_info to = bytes_of(target, true), from = bytes_of(source, false);
    if (to.size != from.size)
        throw py::value_error("target and source differ in length");
    in_parallel(to.size, threads, [&](size_t at, size_t length) {
        std::memcpy(static_cast<char*>(to.ptr) + at, static_cast<char*>(from.ptr) + at, length);
    });
}

size_t read_file(int descriptor, long long offset, const py::buffer& target, unsigned threads)
{
    const py::buffer_info to = bytes_of(target, true);
    std::atomic<size_t> end{static_cast<size_t>(to.size)};
    std::atomic<int> failure{0};
    in_parallel(to.size, threads, [&](size_t at, size_t length) {
        for (const size_t stop = at + length; at < stop && !failure;) {
            const ssize_t got =
                pread(descriptor, static_cast<char*>(to.ptr) + at, stop - at, offset + at);
            if (got > 0) {
                at += got;
            } else if (got == 0) {
                for (size_t seen = end; at < seen && !end.compare_exchange_weak(seen, at);) {
                }
                return;
            } else if (errno != EINTR) {
                failure = errno;
            }
        }
    });
    if (failure) {
        errno = failure;
        PyErr_SetFromErrno(PyExc_OSError);
        throw py::error_already_set();
    }
    return end;
}

} // namespace

PYBIND11_MODULE(_native, module)
{
    module.def("copy", &copy, "Copies one array of bytes to another.");
    module.def("read", &read_file, "Fills an array of bytes from a file; returns the count read.");

    using mapping::Mapping;
    py::class_<Mapping>(module, "Mapping", py::buffer_protocol())
        .def(py::init<int, long long, size_t>())
        .def("__bool__", &Mapping::exists)
        .def_property_readonly("is_lost", &Mapping::is_lost)
        .def_buffer([](const Mapping& own) { return py::buffer_info(own.data(), own.size()); });
}
