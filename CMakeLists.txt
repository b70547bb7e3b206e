# Serves both `cmake && make && ctest && make install` and pip, which sets SKBUILD.
cmake_minimum_required(VERSION 3.18)
project(gr-afterglow LANGUAGES NONE)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()

function(ask_python variable interpreter code)
    execute_process(COMMAND "${interpreter}" -c "${code}" ${ARGN}
                    OUTPUT_VARIABLE answer OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
    set(${variable} "${answer}" PARENT_SCOPE)
endfunction()

# The first python3 on the PATH is often not the one that GNU Radio was installed for.
if(NOT SKBUILD AND NOT Python_EXECUTABLE)
    foreach(candidate ${PYTHON_EXECUTABLE} python3 /usr/bin/python3)
        ask_python(found "${candidate}" "import sys, gnuradio.gr; print(sys.executable)")
        if(found)
            set(Python_EXECUTABLE "${found}" CACHE FILEPATH "The Python that has GNU Radio")
            break()
        endif()
    endforeach()
    if(NOT Python_EXECUTABLE)
        message(FATAL_ERROR "No Python here can import gnuradio. Install GNU Radio 3.10, "
                            "or name its Python with -DPython_EXECUTABLE=...")
    endif()
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter)

if(SKBUILD)
    set(GR_PYTHON_DIR .)
else()
    if(CMAKE_INSTALL_PREFIX_INITIALIZED_TO_DEFAULT)
        ask_python(prefix "${Python_EXECUTABLE}" "import sysconfig; print(sysconfig.get_path('data'))")
        set(CMAKE_INSTALL_PREFIX "${prefix}" CACHE PATH "Where to install" FORCE)
    endif()
    if(NOT GR_PYTHON_DIR)
        ask_python(GR_PYTHON_DIR "${Python_EXECUTABLE}" "
import os, sys, sysconfig
inside = os.path.join(os.path.realpath(sys.argv[1]), 'lib')
known = [sysconfig.get_path('platlib'), *sys.path]
found = [p for p in known if p.endswith('-packages') and os.path.realpath(p).startswith(inside)]
print(os.path.relpath(os.path.realpath(found[0]), os.path.dirname(inside)) if found
      else 'lib/python%d.%d/site-packages' % sys.version_info[:2])
" "${CMAKE_INSTALL_PREFIX}")
    endif()
    message(STATUS "Python packages go to ${GR_PYTHON_DIR} under ${CMAKE_INSTALL_PREFIX}")

    install(DIRECTORY python/gr_afterglow DESTINATION "${GR_PYTHON_DIR}"
            PATTERN __pycache__ EXCLUDE PATTERN *.so EXCLUDE)
    install(DIRECTORY grc/ DESTINATION share/gnuradio/grc/blocks)
    install(DIRECTORY examples/ DESTINATION share/gnuradio/examples/afterglow
            PATTERN __pycache__ EXCLUDE)
    configure_file(lib/afterglow.in afterglow @ONLY)
    install(PROGRAMS "${PROJECT_BINARY_DIR}/afterglow" DESTINATION bin)

    # Neither Python nor GRC searches a prefix of the user's own.
    get_filename_component(packages "${GR_PYTHON_DIR}" ABSOLUTE BASE_DIR "${CMAKE_INSTALL_PREFIX}")
    ask_python(unsearched "${Python_EXECUTABLE}" "
import os, site, sys
print(os.path.realpath(sys.argv[1]) not in map(os.path.realpath, site.getsitepackages()))
" "${packages}")
    if(unsearched)
        install(CODE "message([[To use this prefix, set:
    export PATH=\"${CMAKE_INSTALL_PREFIX}/bin:$PATH\"
    export PYTHONPATH=\"${packages}\${PYTHONPATH:+:$PYTHONPATH}\"
    export GRC_BLOCKS_PATH=\"${CMAKE_INSTALL_PREFIX}/share/gnuradio/grc/blocks\${GRC_BLOCKS_PATH:+:$GRC_BLOCKS_PATH}\"]])")
    endif()

    # The tests run on the source tree, whose package takes in this folder from the path.
    set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/gr_afterglow")
    enable_testing()
    file(GLOB qa_files CONFIGURE_DEPENDS tests/qa_*.py)
    foreach(qa_file ${qa_files})
        get_filename_component(name "${qa_file}" NAME_WE)
        add_test(NAME ${name} COMMAND "${Python_EXECUTABLE}" "${qa_file}")
        set_tests_properties(${name} PROPERTIES TIMEOUT 900 ENVIRONMENT
            "PYTHONPATH=${PROJECT_SOURCE_DIR}/python:${PROJECT_BINARY_DIR}:$ENV{PYTHONPATH}")
    endforeach()
endif()

# There is no gnuradio/__init__.py here: GNU Radio's own finds this folder, and must not be hidden.
install(DIRECTORY python/gnuradio/afterglow DESTINATION "${GR_PYTHON_DIR}/gnuradio"
        PATTERN __pycache__ EXCLUDE)
install(DIRECTORY kernels grc DESTINATION "${GR_PYTHON_DIR}/gr_afterglow")

include(lib/native.cmake)
