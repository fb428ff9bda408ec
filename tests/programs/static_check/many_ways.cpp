// Compiled several times into one library, so that each unit describes the classes again.
#include "many_ways.hpp"

namespace {

[[gnu::used]] server::Monitor monitor;
[[gnu::used]] server::Daemon daemon_;
[[gnu::used]] server::Disk disk;
[[gnu::used]] server::Slots slots;
[[gnu::used]] server::Cluster cluster;
[[gnu::used]] server::Tee tee;
[[gnu::used]] server::Writer writer;
[[gnu::used]] server::Layer<60> deep;

}  // namespace
