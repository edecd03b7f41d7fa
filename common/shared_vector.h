#pragma once

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <utility>
#include <vector>

namespace hannan {

// An immutable vector whose copies share their elements, so that copying takes constant time.
template <class T>
class SharedVector {
 public:
  SharedVector() : SharedVector(std::vector<T>()) {}
  // NOLINTBEGIN(google-explicit-constructor): it is interchangeable with a const vector.
  SharedVector(std::vector<T> elements)
      : elements_(std::make_shared<const std::vector<T>>(std::move(elements))) {}
  SharedVector(std::initializer_list<T> elements) : SharedVector(std::vector<T>(elements)) {}
  operator const std::vector<T>&() const { return *elements_; }
  // NOLINTEND(google-explicit-constructor)

  auto begin() const { return elements_->begin(); }
  auto end() const { return elements_->end(); }
  std::size_t size() const { return elements_->size(); }
  bool empty() const { return elements_->empty(); }
  const T& operator[](std::size_t index) const { return (*elements_)[index]; }
  bool operator==(const SharedVector& other) const { return *elements_ == *other.elements_; }

 private:
  std::shared_ptr<const std::vector<T>> elements_;
};

}  // namespace hannan
