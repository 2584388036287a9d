"""A small causal transformer over characters, with cross-attention to a picture's features."""

import torch
from torch import Tensor, nn

from platewise.networks.sequences import MOST_STEPS, Decoder, Spelling

LAYERS, HEAD_WIDTH, EXPANSION = 4, 8, 4
POSITION_SPREAD = 0.5

KeysValues = tuple[Tensor, Tensor]


class Attention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.heads = width // HEAD_WIDTH
        self.norm = nn.LayerNorm(width)
        self.query, self.key, self.value, self.out = (nn.Linear(width, width) for _ in range(4))

    def remember(self, tokens: Tensor) -> KeysValues:
        return self._by_head(self.key(tokens)), self._by_head(self.value(tokens))

    def forward(
        self, tokens: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """What each token finds, and the weights (N, heads, tokens, keys)."""
        scores = self._by_head(self.query(tokens) * HEAD_WIDTH**-0.5) @ keys.transpose(2, 3)
        weights = (scores if mask is None else scores + mask).softmax(3)
        return self.out((weights @ values).transpose(1, 2).flatten(2)), weights

    def _by_head(self, tokens: Tensor) -> Tensor:
        return tokens.reshape(tokens.shape[0], -1, self.heads, HEAD_WIDTH).transpose(1, 2)


class Layer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.to_text, self.to_picture = Attention(width), Attention(width)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, EXPANSION * width), nn.GELU(), nn.Linear(EXPANSION * width, width)
        )

    def forward(self, tokens: Tensor, picture: KeysValues, mask: Tensor) -> tuple[Tensor, Tensor]:
        normed = self.to_text.norm(tokens)
        tokens = tokens + self.to_text(normed, *self.to_text.remember(normed), mask)[0]
        seen, weights = self.to_picture(self.to_picture.norm(tokens), *picture)
        tokens = tokens + seen
        return tokens + self.mlp(tokens), weights


class Gpt(Decoder):
    def __init__(self, classes: int, width: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(classes, width)
        nn.init.normal_(self.embedding.weight, std=POSITION_SPREAD)
        self.position = nn.Parameter(torch.randn(1, MOST_STEPS, width) * POSITION_SPREAD)
        self.layers = nn.ModuleList(Layer(width) for _ in range(LAYERS))
        self.norm = nn.LayerNorm(width)
        self.classes, self.upper = nn.Linear(width, classes), nn.Linear(width, 1)

    def forward(self, features: Tensor, previous: Tensor) -> Spelling:
        tokens, attention = self._think(self._pictures(features), self.embedding(previous))
        return Spelling(self.classes(tokens), self.upper(tokens)[..., 0], attention)

    def start(self, features: Tensor) -> tuple[Tensor, Tensor]:
        return torch.stack([part for picture in self._pictures(features) for part in picture]), features[:, :0]

    def step(self, memory: Tensor, state: Tensor, previous: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The state is the text so far. It is so short that it is simply thought through again."""
        state = torch.cat([state, self.embedding(previous)[:, None]], 1)
        pictures = [(memory[2 * index], memory[2 * index + 1]) for index in range(LAYERS)]
        last = self._think(pictures, state)[0][:, -1]
        return self.classes(last), self.upper(last), state

    def _pictures(self, features: Tensor) -> list[KeysValues]:
        return [layer.to_picture.remember(features) for layer in self.layers if isinstance(layer, Layer)]

    def _think(self, pictures: list[KeysValues], embedded: Tensor) -> tuple[Tensor, Tensor]:
        steps = embedded.shape[1]
        tokens = embedded + self.position[:, :steps]
        no_peeking = embedded.new_full((steps, steps), -torch.inf).triu(1)
        looks = []
        for layer, picture in zip(self.layers, pictures, strict=True):
            tokens, weights = layer(tokens, picture, no_peeking)
            looks.append(weights.mean(1))
        return self.norm(tokens), torch.stack(looks, 2)
