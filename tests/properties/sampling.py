"""The random draws that the generators share."""

import random


class Sampler(random.Random):
    def draw_boolean(self, probability=0.5):
        return self.random() < probability

    def draw_number(self, lower, upper):
        """Returns a number with two decimals, which a failure report shows readably."""
        return round(self.uniform(lower, upper), 2)

    def draw_numbers(self, count, lower, upper):
        return [self.draw_number(lower, upper) for _ in range(count)]

    def draw_distribution(self, size):
        """Returns probabilities, of which some may be 0."""
        weights = [self.randint(0, 4) for _ in range(size)]
        weights[self.randrange(size)] += 1
        return [weight / sum(weights) for weight in weights]

    def draw_point(self, action_set):
        """Returns a distribution over a finite set or a simplex, or else an interior point."""
        if action_set.is_distribution:
            return self.draw_distribution(action_set.size)
        width = (action_set.upper - action_set.lower) / action_set.size
        return [action_set.lower + width * x for x in self.draw_numbers(action_set.size, 0.1, 0.9)]

    def draw_subset(self, fields, probability=0.5):
        """Keeps each item of the dict `fields` with `probability`."""
        return {name: value for name, value in fields.items() if self.draw_boolean(probability)}
