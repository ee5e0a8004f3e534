// The line of the user's program that is running, and notices about it.
#pragma once

#include <ATen/core/dispatch/Dispatcher.h>

#include "state.h"

// From Python's stable ABI. Declaring them here spares users the Python headers.
extern "C" {
int Py_IsInitialized();
int PyGILState_Ensure();
void PyGILState_Release(int);
PyObject* PyThreadState_Get();
PyObject* PyThreadState_GetFrame(PyObject*);
PyObject* PyFrame_GetBack(PyObject*);
PyObject* PyFrame_GetCode(PyObject*);
int PyFrame_GetLineNumber(PyObject*);
PyObject* PyObject_GetAttr(PyObject*, PyObject*);
PyObject* PyUnicode_InternFromString(const char*);
PyObject* PyUnicode_EncodeFSDefault(PyObject*);
char* PyBytes_AsString(PyObject*);
void PyErr_Clear();
void Py_DecRef(PyObject*);
}

namespace rehearsal {

// `file` is a Python string, which is never freed.
struct Site {
    PyObject* file = nullptr;
    int line = 0;
};

inline auto& library_folders = *new std::vector<std::string>;

// Remembers its answer, and so takes over the reference to `file`.
inline bool is_users(PyObject* file) {
    static auto& known = *new ska::flat_hash_map<PyObject*, bool>;
    if (auto found = known.find(file); found != known.end()) {
        Py_DecRef(file);
        return found->second;
    }
    PyObject* bytes = PyUnicode_EncodeFSDefault(file);
    std::string_view path = bytes ? PyBytes_AsString(bytes) : (PyErr_Clear(), "");
    bool users = std::ranges::none_of(library_folders, [&](const auto& folder) { return path.starts_with(folder); });
    Py_DecRef(bytes);
    return known[file] = users;
}

inline Site calling_site() {
    // Autograd's threads have no Python frames. They answer with the latest line, which is that of backward().
    static Site latest;
    if (!Py_IsInitialized()) {
        return latest;
    }
    int gil = PyGILState_Ensure();
    static PyObject* co_filename = PyUnicode_InternFromString("co_filename");
    PyObject* frame = PyThreadState_GetFrame(PyThreadState_Get());
    while (frame) {
        PyObject* code = PyFrame_GetCode(frame);
        PyObject* file = PyObject_GetAttr(code, co_filename);
        Py_DecRef(code);
        bool found = is_users(file);
        if (found) {
            latest = {file, PyFrame_GetLineNumber(frame)};
        }
        Py_DecRef(std::exchange(frame, found ? nullptr : PyFrame_GetBack(frame)));
    }
    Site site = latest;
    PyGILState_Release(gil);
    return site;
}

// Calls a function that Python registered as an operator, so that what it raises reaches the program unchanged.
inline void call_python(const char* name, torch::jit::Stack arguments) {
    c10::Dispatcher::singleton().findSchemaOrThrow(name, "").redispatchBoxed(c10::DispatchKeySet(c10::DispatchKey::CPU),
                                                                             &arguments);
}

EXPORTED void rehearsal_add_library_folder(const char* folder) { library_folders.emplace_back(folder); }

EXPORTED void rehearsal_calling_site(Site* site) { *site = calling_site(); }

}  // namespace rehearsal
