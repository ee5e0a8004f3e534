"""cuDNN's recurrent layers, with dropout between them and packed sequences."""

import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence


class Tagger(nn.Module):
    def __init__(self):
        super().__init__()
        self.words = nn.Embedding(50, 16)
        self.lstm = nn.LSTM(16, 16, num_layers=2, dropout=0.3, batch_first=True)
        self.head = nn.Linear(16, 5)

    def forward(self, words, lengths):
        _, (hidden, _) = self.lstm(pack_padded_sequence(self.words(words), lengths, True, enforce_sorted=False))
        return self.head(hidden[-1])


torch.manual_seed(3)
model = Tagger().cuda()
optimizer = torch.optim.RMSprop(model.parameters(), lr=1e-3)
for _ in range(17):
    words = torch.randint(50, (6, 6), device="cuda")
    loss = nn.functional.cross_entropy(model(words, torch.randperm(6) + 1), words[:, 0] % 5)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
print(f"loss {loss.item():.4f}")
