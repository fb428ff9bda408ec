#include "native/plan/handle_table.hpp"

#include <pthread.h>

#include <ctime>
#include <fstream>
#include <future>
#include <locale>
#include <mutex>
#include <shared_mutex>
#include <stdexcept>
#include <stop_token>
#include <thread>
#include <type_traits>
#include <utility>

#include "host/memory_probe.hpp"
#include "native/abi/memory.hpp"
#include "native/plan/library_state.hpp"
#include "native/plan/mpi_handles.hpp"

namespace shipscan::native {
namespace {

template <typename T, typename IsLive>
HandleTest test(IsLive /*stateless*/) {
  return {[](const void* object) -> bool { return IsLive{}(*static_cast<const T*>(object)); }, sizeof(T),
          std::is_polymorphic_v<T>};
}

// A closed stream may have been given another's buffer. Its base is found through the virtual table, if that is the
// usual one.
template <typename Stream>
bool is_redirected(const Stream& stream) {
  if constexpr (std::is_base_of_v<std::ios_base, Stream>) {
    static const auto* const usual = new Stream;
    const std::basic_ios<typename Stream::char_type>* base = nullptr;
    if (abi::load_word(abi::address_of(&stream)) == abi::load_word(abi::address_of(usual))) base = &stream;
    return base != nullptr && base->rdbuf() != stream.rdbuf();
  }
  return false;
}

template <typename Stream>
HandleTest if_open() {
  return test<Stream>([](const Stream& stream) { return stream.is_open() || is_redirected(stream); });
}

template <typename Stream>
HandleTest always() {
  return test<Stream>([](const Stream&) { return true; });
}

// For a class that starts with a pointer, as a future does with the state that it shares with another thread.
HandleTest if_not_null() {
  return test<const void*>([](const void* state) { return state != nullptr; });
}

// Other threads may change these words at any time. The fields are glibc's.
template <typename Word>
Word peek(const Word& word) {
  return __atomic_load_n(&word, __ATOMIC_RELAXED);
}
bool is_held(const pthread_mutex_t& mutex) { return peek(mutex.__data.__lock) != 0; }
bool is_held(const pthread_rwlock_t& lock) { return peek(lock.__data.__readers) > 1; }  // Bit 0 only tells the phase.
bool is_held(const pthread_cond_t& condition) { return peek(condition.__data.__wrefs) >> 3U != 0; }

template <typename Lock>
HandleTest if_held() {
  return test<Lock>([](const Lock& lock) { return is_held(lock); });
}

// One that holds no lock may still point at its mutex.
HandleTest if_owns_lock() {
  HandleTest owns = test<std::unique_lock<std::mutex>>([](const auto& lock) { return lock.owns_lock(); });
  owns.has_members = true;
  return owns;
}

// A pthread_t keeps its value after a join. It points at glibc's record of the thread, which knows if it has ended.
bool is_running(pthread_t thread) {
  constexpr std::size_t kRecordBytes = 1024;
  clockid_t clock{};
  return thread != 0 && thread % abi::kWord == 0 && host::MemoryProbe().readable(thread, kRecordBytes) &&
         pthread_getcpuclockid(thread, &clock) == 0;
}

constexpr std::uintptr_t kStreamPerThread = 2;  // cudaStreamLegacy is 1.
constexpr std::string_view kException = "an exception cannot be shipped";
constexpr std::string_view kShipWhat = "ship its what() text";
constexpr std::string_view kOpenStream = "an open stream cannot leave its process";
constexpr std::string_view kSharedState = "this shares its state with another thread, and cannot leave its process";

std::vector<HandleRow> make_table() {
  std::vector<HandleRow> rows = {
      // OpenSSL, GnuTLS
      {{"ssl_ctx_st"}, Code::tls_context},
      {{"ssl_st", "ssl_session_st", "gnutls_session_int"}, Code::tls_context, "a TLS session cannot leave its process"},
      {{"x509_store_st", "x509_st", "evp_pkey_st", "evp_pkey_ctx_st", "evp_md_ctx_st", "evp_cipher_ctx_st",
        "ossl_lib_ctx_st"},
       Code::tls_context,
       "an OpenSSL object cannot leave its process",
       "ship the path of the key or certificate, or its PEM text, and load it on the worker"},
      {{"bio_st"}, Code::connection, "an OpenSSL BIO cannot leave its process"},

      // Clients
      {{"sqlite3", "sqlite3_stmt", "pg_conn", "MYSQL", "redisContext"},
       Code::connection,
       "a database connection cannot leave its process",
       "ship the database's address or path, and connect on the worker"},
      {{"CURL", "CURLM", "Curl_easy", "Curl_multi"},
       Code::connection,
       "a libcurl handle cannot leave its process",
       "ship the URL and options, and call curl_easy_init() on the worker"},

      // Asio, in Boost and by itself. Even a closed socket belongs to its event loop.
      {{"boost::asio::ssl::stream", "asio::ssl::stream"}, Code::tls_context, "a TLS stream cannot leave its process"},
      {{"boost::asio::basic_socket", "boost::asio::basic_socket_acceptor", "asio::basic_socket",
        "asio::basic_socket_acceptor"},
       Code::socket,
       "an Asio socket cannot leave its process"},
      {{"boost::asio::execution_context", "boost::asio::io_context", "boost::asio::thread_pool",
        "boost::asio::any_io_executor", "boost::asio::basic_waitable_timer", "boost::asio::ip::basic_resolver",
        "asio::execution_context", "asio::io_context", "asio::thread_pool", "asio::any_io_executor",
        "asio::basic_waitable_timer", "asio::ip::basic_resolver"},
       Code::thread,
       "an Asio event loop, and what runs on it, cannot leave its process",
       "create the io_context on the worker"},

      // Files and streams
      {{"_IO_FILE", "gzFile_s"}, Code::file_handle},
      {{"__dirstream"}, Code::file_handle, "an open directory cannot leave its process"},
      {{"std::ifstream"}, Code::file_handle, kOpenStream, {}, if_open<std::ifstream>()},
      {{"std::ofstream"}, Code::file_handle, kOpenStream, {}, if_open<std::ofstream>()},
      {{"std::fstream"}, Code::file_handle, kOpenStream, {}, if_open<std::fstream>()},
      {{"std::filebuf"}, Code::file_handle, kOpenStream, {}, if_open<std::filebuf>()},
      {{"std::basic_ifstream<wchar_t>"}, Code::file_handle, kOpenStream, {}, if_open<std::wifstream>()},
      {{"std::basic_ofstream<wchar_t>"}, Code::file_handle, kOpenStream, {}, if_open<std::wofstream>()},
      {{"std::basic_fstream<wchar_t>"}, Code::file_handle, kOpenStream, {}, if_open<std::wfstream>()},
      {{"std::basic_istream", "std::basic_ostream", "std::basic_iostream", "std::istream", "std::ostream",
        "std::iostream", "std::streambuf", "__gnu_cxx::stdio_sync_filebuf"},
       Code::file_handle,
       "a stream's destination cannot leave its process",
       "name std::cout or std::cerr inside the task instead of holding it, or open the file on the worker",
       always<std::ios_base>()},
      {{"std::random_device"},
       Code::file_handle,
       "a random device cannot leave its process",
       "draw a seed from it and ship the seed"},
      {{"hid_t"},
       Code::file_handle,
       "an HDF5 identifier is valid only in the process that opened or created it",
       "ship the file's path and the object's name, and open it on the worker; after closing one, set it to "
       "H5I_INVALID_HID",
       test<std::int64_t>([](std::int64_t id) { return is_hdf5_object(id); })},

      // Locks
      {{"pthread_mutex_t", "std::mutex", "std::recursive_mutex", "std::timed_mutex", "std::recursive_timed_mutex"},
       Code::lock,
       {},
       {},
       if_held<pthread_mutex_t>()},
      {{"pthread_rwlock_t", "std::shared_mutex", "std::shared_timed_mutex"},
       Code::lock,
       {},
       {},
       if_held<pthread_rwlock_t>()},
      {{"pthread_cond_t", "std::condition_variable"},
       Code::lock,
       "a condition variable that threads wait on cannot leave its process",
       "wake and join the waiting threads before shipping",
       if_held<pthread_cond_t>()},
      {{"std::lock_guard", "std::scoped_lock"}, Code::lock},
      {{"std::unique_lock", "std::shared_lock"}, Code::lock, {}, {}, if_owns_lock()},
      {{"omp_lock_t", "omp_nest_lock_t"},
       Code::lock,
       "an OpenMP lock that is held, or that LLVM's or Intel's runtime keeps, cannot leave its process",
       "call omp_init_lock on the worker, in the task or through shipscan::declare_rebuilt; or use a std::mutex",
       test<std::uint32_t>([](const std::uint32_t& word) { return is_openmp_lock_bound(peek(word)); })},

      // Threads
      {{"std::thread"}, Code::thread, {}, {}, test<std::thread>([](const auto& thread) { return thread.joinable(); })},
      {{"std::jthread"}, Code::thread, {}, {}, test<std::jthread>([](const auto& thread) {
         return thread.joinable();
       })},
      {{"pthread_t"},
       Code::thread,
       {},
       "join it before shipping and set it to 0, or start it on the worker",
       test<pthread_t>([](pthread_t thread) { return is_running(thread); })},
      {{"std::future", "std::shared_future", "std::promise", "std::packaged_task"},
       Code::thread,
       kSharedState,
       "wait for the result and ship that",
       if_not_null()},
      {{"std::stop_token", "std::stop_source"}, Code::thread, kSharedState, "create it on the worker", if_not_null()},

      // CUDA and its libraries
      {{"CUstream_st", "c10::cuda::CUDAStream"},
       Code::device_handle,
       "a CUDA stream is valid only in the process that created it",
       {},
       {},
       kStreamPerThread},
      {{"CUevent_st"}, Code::device_handle, "a CUDA event is valid only in the process that created it"},
      {{"CUctx_st", "CUgreenCtx_st"},
       Code::device_handle,
       "a CUDA context is valid only in the process that created it",
       "ship the device's number, and call cudaSetDevice() on the worker"},
      {{"CUmod_st", "CUfunc_st", "CUlib_st", "CUkern_st", "_nvrtcProgram"},
       Code::device_handle,
       "loaded GPU code is valid only in the process that loaded it",
       "ship the source, PTX or cubin, and load it on the worker"},
      {{"CUgraph_st", "CUgraphNode_st", "CUgraphExec_st"},
       Code::device_handle,
       "a CUDA graph is valid only in the process that created it",
       "capture the graph again on the worker"},
      {{"CUmemPoolHandle_st", "CUarray_st", "cudaArray", "CUmipmappedArray_st", "cudaMipmappedArray", "CUextMemory_st",
        "CUexternalMemory_st", "CUextSemaphore_st", "CUexternalSemaphore_st", "CUgraphicsResource_st",
        "cudaGraphicsResource", "CUtexObject", "CUsurfObject", "cudaTextureObject_t", "cudaSurfaceObject_t",
        "CUmemGenericAllocationHandle"},
       Code::device_handle},
      {{"CUdeviceptr", "CUdeviceptr_v2"},
       Code::device_handle,
       "GPU memory is valid only in the process that allocated it",
       "copy the data to the host and ship that, or allocate it on the worker"},
      {{"thrust::device_ptr"},
       Code::device_handle,
       "GPU memory is valid only in the process that allocated it",
       "copy the data into a std::vector and ship that, or allocate it on the worker",
       if_not_null()},
      {{"CUdevice"},
       Code::device_handle,
       "a CUdevice names a GPU of this process only",
       "ship the device's number as an int, and call cuDeviceGet() on the worker"},
      {{"cublasContext", "cublasLtContext"},
       Code::device_handle,
       "a cuBLAS handle is valid only in the process that created it"},
      {{"cusparseContext", "cusolverDnContext", "curandGenerator_st", "cufftHandle"}, Code::device_handle},
      {{"cudnnContext", "cudnnTensorStruct", "cudnnFilterStruct", "cudnnConvolutionStruct", "cudnnDropoutStruct",
        "cudnnPoolingStruct", "cudnnActivationStruct"},
       Code::device_handle,
       "a cuDNN handle or descriptor is valid only in the process that created it"},
      {{"ncclComm", "ncclWindow_vidmem"},
       Code::device_handle,
       "an NCCL communicator is valid only in the process that created it",
       "ship the ncclUniqueId, and call ncclCommInitRank() on the worker"},

      // Values whose insides must not be read
      {{"at::Tensor", "at::TensorBase", "torch::nn::Module", "torch::optim::Optimizer", "torch::jit::Module",
        "torch::jit::Object", "c10::IValue"},
       Code::unsupported_type,
       "LibTorch's types need shipscan's adapter",
       "include <shipscan/torch.hpp> and link shipscan::torch"},
      {{"std::runtime_error", "std::logic_error"},
       Code::unsupported_type,
       kException,
       kShipWhat,
       always<std::runtime_error>()},
      {{"std::exception_ptr"}, Code::unsupported_type, kException, kShipWhat, if_not_null()},
      {{"boost::interprocess::offset_ptr"},
       Code::opaque_pointer,
       "this holds the distance to its target, which does not travel with it",
       "ship the name of the segment and a handle from it, or give its holder a codec with shipscan::declare_codec",
       test<std::uintptr_t>([](std::uintptr_t distance) { return distance != 1; })},  // 1 stands for null.
      {{"std::basic_regex"},
       Code::unsupported_type,
       "a compiled regular expression cannot be shipped",
       "ship the pattern, and compile it on the worker"},
      {{"std::locale"},
       Code::unsupported_type,
       "a locale other than the classic one cannot be shipped",
       "ship its name, and construct it on the worker",
       test<const void*>([](const void* facets) {
         return abi::address_of(facets) != abi::load_word(abi::address_of(&std::locale::classic()));
       })},
  };
  for (HandleRow& row : mpi_handle_rows()) rows.push_back(std::move(row));
  return rows;
}

}  // namespace

std::span<const HandleRow> handle_table() {
  static const auto* const table = new std::vector(make_table());
  return *table;
}

}  // namespace shipscan::native
