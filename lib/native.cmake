# Builds the extension `_native` where it can be built. It only adds speed, so the rest installs
# without it.

macro(leave_out_native lacking)
    set(notice "Leaving out the extension _native, for lack of ${lacking}. Everything works \
without it, but copies to a GPU and file reads use one thread.")
    message(WARNING "${notice}")
    install(CODE "message([[${notice}]])")
    return()
endmacro()

include(CheckLanguage)
check_language(CXX)
if(NOT CMAKE_CXX_COMPILER)
    unset(CMAKE_CXX_COMPILER CACHE)  # So that the next run looks again.
    leave_out_native("a C++ compiler")
endif()
enable_language(CXX)
set(CMAKE_CXX_STANDARD 17)

# Standard C++ has no read at an offset, which is what lets threads share a file.
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(pread unistd.h HAVE_PREAD)
if(NOT HAVE_PREAD)
    leave_out_native("POSIX's pread")
endif()

find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
    leave_out_native("Python's headers")
endif()

ask_python(pybind11_hint "${Python_EXECUTABLE}" "import pybind11; print(pybind11.get_cmake_dir())")
find_package(pybind11 CONFIG QUIET HINTS "${pybind11_hint}")
if(NOT pybind11_FOUND)
    leave_out_native("pybind11")
endif()

find_package(Threads REQUIRED)
pybind11_add_module(_native lib/native.cpp)
target_link_libraries(_native PRIVATE Threads::Threads)
install(TARGETS _native DESTINATION "${GR_PYTHON_DIR}/gr_afterglow")
